"""What a proof takes for granted, and so must be shown apart: that each part has a value."""
