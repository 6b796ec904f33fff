"""Changes Python environments: the stack's venv through a draft, and any other in place with a way back."""
