"""What bench/simulate.py and bench/simulated.py share."""
