"""The only place that guesses: one sample in, and a plan or a doubt out."""
