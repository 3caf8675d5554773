"""The MCP server and the local web pages."""
