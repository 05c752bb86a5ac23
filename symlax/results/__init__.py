"""What the verbs return. Each module holds one kind of result, and is named after it."""
