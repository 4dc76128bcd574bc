from airside_cli.main import main

main()
