"""Models behind an HTTP API: any OpenAI-compatible endpoint, and Claude."""
