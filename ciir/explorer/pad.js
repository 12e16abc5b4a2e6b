// A drawing pad. Gradio gives this script its `element`, its `props` and `trigger`.
const canvas = element.querySelector("canvas");
const pen = canvas.getContext("2d");
Object.assign(pen, { lineWidth: 16, lineCap: "round", lineJoin: "round" });

function send(value) {
  props.value = value;
  trigger("submit");
}
canvas.onpointerdown = (event) => {
  canvas.setPointerCapture(event.pointerId);
  pen.beginPath();
  pen.moveTo(event.offsetX, event.offsetY);
};
canvas.onpointermove = (event) => {
  if (!canvas.hasPointerCapture(event.pointerId)) return;
  pen.lineTo(event.offsetX, event.offsetY);
  pen.stroke();
};
canvas.onpointerup = () => send(canvas.toDataURL());
element.querySelector("button").onclick = () => {
  pen.clearRect(0, 0, canvas.width, canvas.height);
  send("");
};
