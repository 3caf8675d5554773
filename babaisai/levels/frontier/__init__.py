"""The frontier families: caves whose gates are composed of mechanisms."""
