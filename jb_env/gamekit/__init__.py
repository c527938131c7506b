"""What a game is built from. A game imports only this and the layers below."""
