"""A host array with a copy on a device."""
