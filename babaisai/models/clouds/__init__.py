"""OpenAI's Responses API, Azure, Vertex and Bedrock, through the optional pydantic-ai."""
