"""A chat page for the user's own ReActAgent, with a conversation for each browser."""
