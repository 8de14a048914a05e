"""What a run computes and keeps, all of it inside the warehouse."""
