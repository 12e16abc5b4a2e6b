"""The explorer's controls, on Gradio. It listens on loopback alone, and loads nothing from elsewhere."""

import functools
from collections.abc import Callable
from pathlib import Path
from typing import Any

import gradio as gr
from starlette.middleware import Middleware
from starlette.middleware.trustedhost import TrustedHostMiddleware

from ciir.data.public.cifar100_classes import CLASSES
from ciir.errors import CiirError
from ciir.explorer import actions
from ciir.retrieval.index import Index
from ciir.space.address_space import AddressSpace
from ciir.space.member import Member

LOOPBACK = "127.0.0.1"
ROUTED, EVERY = -1, "(every dataset)"
_PAD = """<canvas width="240" height="240"
style="background: white; border: 1px solid #888; touch-action: none"></canvas>
<p>Draw here. <button>Clear</button></p>"""
_POLICY = b"default-src 'self' data: blob: 'unsafe-inline' 'unsafe-eval'"


def serve(space: AddressSpace, index: Path | None, port: int | None) -> None:
    build(space, Index.load(index, space) if index else None).launch(
        server_name=LOOPBACK,
        server_port=port,
        share=False,
        ssr_mode=False,
        mcp_server=False,
        max_file_size="100mb",
        footer_links=[],
        theme=gr.themes.Base(font=["system-ui", "sans-serif"], font_mono=["monospace"]),
        # Checking the host's name stops a page elsewhere from reaching this one through its own DNS.
        app_kwargs={
            "middleware": [
                Middleware(TrustedHostMiddleware, [LOOPBACK, "localhost"]),
                Middleware(_kept_local),
            ]
        },
    )


def build(space: AddressSpace, index: Index | None) -> gr.Blocks:
    with gr.Blocks(title="ciir", analytics_enabled=False, delete_cache=(600, 600)) as page:
        gr.HTML("<h1>ciir</h1><p>Give one dataset a sample, and see what every dataset makes of it.</p>")
        diversity = gr.Slider(
            0, 1, 1, step=0.05, label="Diversity", info="From the prototype to the full style"
        )
        for member in space.members:
            with gr.Tab(member.name):
                _source_tab(space, member, index, diversity)
        with gr.Tab("Spell a class"):
            _spelling_tab(space, diversity)
    return page


def _source_tab(space: AddressSpace, member: Member, index: Index | None, diversity: gr.Slider) -> None:
    sample = gr.State()
    with gr.Row():
        with gr.Column(scale=1, min_width=340):
            inputs = _inputs(member)
            example = gr.Button("Try one of its own outputs")
            choices = [("as routed", ROUTED), *actions.address_choices(member.classes)]
            address = gr.Dropdown(choices, value=ROUTED, label="Address")
            within = gr.Dropdown([EVERY, *space.datasets], label="Search in", visible=index is not None)
        with gr.Column(scale=2):
            outputs, hits = gr.HTML(elem_classes="outputs"), gr.HTML(elem_classes="hits")

    def show(x: Any, address: int, diversity: float, within: str) -> tuple[str, str]:
        if x is None or isinstance(x, CiirError):
            return actions.message(x or ""), ""
        found = (
            ""
            if index is None
            else actions.searched(index, member.name, x, None if within == EVERY else within, 8)
        )
        return actions.translated(
            space, member.name, x, None if address == ROUTED else address, diversity
        ), found

    def read(unwrap: Callable[[Any], Any], value: Any) -> Any:
        try:
            return actions.prepared_input(member, given) if value and (given := unwrap(value)) else None
        except CiirError as error:
            return error

    refresh: dict[str, Any] = {
        "fn": show,
        "inputs": [sample, address, diversity, within],
        "outputs": [outputs, hits],
    }
    for event, control, unwrap in inputs:
        event(functools.partial(read, unwrap), control, sample, trigger_mode="always_last").then(**refresh)
    example.click(functools.partial(actions.example, member), None, sample).then(**refresh)
    gr.on([address.change, diversity.change, within.change], trigger_mode="always_last", **refresh)


def _inputs(member: Member) -> list[tuple[Any, Any, Callable[[Any], Any]]]:
    """Each control, between its event and the function that takes a sample from its value."""
    modality, inputs = member.modality, list[Any]()
    if modality.kind in ("text", "vector"):
        label = "Type a text" if modality.kind == "text" else f"Type {modality.shape[0]} numbers"
        box = gr.Textbox(label=label, info="Then press Enter")
        return [(box.submit, box, str)]
    if modality.kind == "audio":
        recorder = gr.Audio(sources=["microphone"], label="Record a word")
        inputs.append((recorder.change, recorder, actions.recording))
    elif getattr(modality, "ink", False):
        pad = gr.HTML(
            "", html_template=_PAD, js_on_load=Path(__file__).with_name("pad.js").read_text("utf-8")
        )
        inputs.append((pad.submit, pad, actions.drawing))
    # A file goes to the modality's own reader as it is, where Gradio's pictures and sounds are converted.
    upload = gr.File(label=f"Upload {'a picture' if modality.kind == 'image' else 'a sound'}", height=130)
    return [*inputs, (upload.change, upload, Path)]


def _spelling_tab(space: AddressSpace, diversity: gr.Slider) -> None:
    with gr.Row():
        name = gr.Dropdown(CLASSES, value="oak_tree", label="CIFAR-100 class")
        code = gr.Radio(["arithmetic", "hierarchical"], value="arithmetic", label="Code")
        target = gr.Dropdown(space.datasets, label="Receiver")
    controls = [name, code, target, diversity]
    gr.HTML(functools.partial(actions.spelled, space), inputs=controls, elem_classes="spelling")


def _kept_local(app: Any) -> Any:
    """Under this policy the browser fetches nothing from another host, whatever Gradio's page names."""

    async def handle(scope: Any, receive: Any, send: Any) -> None:
        async def with_policy(event: Any) -> None:
            if event["type"] == "http.response.start":
                event["headers"] = [*event["headers"], (b"content-security-policy", _POLICY)]
            await send(event)

        await app(scope, receive, with_policy)

    return handle
