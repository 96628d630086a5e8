"""Messages in the reader's language and in their field's terms."""
