"""Pictures. They are drawn from floats, and prove nothing; a value that is only enclosed is drawn as its bounds."""
