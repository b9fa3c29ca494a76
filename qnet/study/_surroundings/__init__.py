"""What a point touches besides its arguments: modules, files, the environment, warnings."""
