"""OpenAI's Responses API, Azure, Vertex and Bedrock, through the optional pydantic-ai."""

from babaisai.models.clouds.bedrock import Bedrock
from babaisai.models.clouds.openai import Azure, Responses
from babaisai.models.clouds.vertex import Vertex

CLOUDS = (Responses, Azure, Vertex, Bedrock)
