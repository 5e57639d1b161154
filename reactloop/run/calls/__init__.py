"""A function as a tool: describing it, checking a call's arguments, and running it."""
