from rewardaudit.cli.app import main

main()
