"""What every service shares: contracts, messaging and the warehouse."""
