"""A paper's grid of training runs, and the tables and plots made of their scores."""
