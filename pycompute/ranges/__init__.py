"""Vectors, views and host data behind one interface. Only this layer knows of offsets and strides."""
