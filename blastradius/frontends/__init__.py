"""Where people and programs meet the engine: formats, the command line, editors, agents and forges."""
