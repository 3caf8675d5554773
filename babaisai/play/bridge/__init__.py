"""The live bridge: play the level that is open in the real game, through a small Lua mod."""
