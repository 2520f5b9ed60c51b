"""The examples that teach an adapter to answer from files. `trades/README.md` describes them."""
