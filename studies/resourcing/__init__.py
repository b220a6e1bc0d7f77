"""The experiment of Emele et al., and a comparison of seekers' strategies on harder worlds."""
