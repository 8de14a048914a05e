from onefold.main import main

main()
