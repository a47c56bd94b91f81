"""The named laws, and expectations under them from their definitions."""
