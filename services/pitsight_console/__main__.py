from pitsight_console.cli import main

main()
