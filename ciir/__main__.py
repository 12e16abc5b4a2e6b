from ciir.cli import main

main()
