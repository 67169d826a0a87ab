from lsa_duck.cli.main import main

main()
