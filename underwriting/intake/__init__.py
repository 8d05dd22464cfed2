"""How applications come in: from the form, and from files as people save them."""
