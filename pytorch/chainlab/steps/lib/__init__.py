"""What the steps share, as steps/lib/ is for their shell halves."""
