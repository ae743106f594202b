"""What surrounds a command: arguments, recipes, the output folder and the process set-up."""
