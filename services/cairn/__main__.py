from cairn.entry import main

main()
