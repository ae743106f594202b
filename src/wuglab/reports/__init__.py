"""Pages, figures and tables from result folders. No model is loaded."""
