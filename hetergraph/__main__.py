from hetergraph.app.cli import main

main()
