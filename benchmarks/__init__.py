"""Times beside the peers. Each module here lists its races in `RACES`."""
