from fermi_mcts._cli import main

raise SystemExit(main())
