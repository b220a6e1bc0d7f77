"""The experiments of Sarne and Grosz, and the same comparison on further populations."""
