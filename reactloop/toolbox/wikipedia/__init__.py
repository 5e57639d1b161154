"""What `fetch_wikipedia` stands on: the API, a page's HTML, and the excerpt of an article."""
