"""What the arguments that many algorithms share mean."""
