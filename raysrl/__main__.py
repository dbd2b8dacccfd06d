from raysrl.cli.main import main

main()
