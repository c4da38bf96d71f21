"""How far a model is from the best possible.

`predictions` and `segments` read the arguments. `analysis` compares the predictions with each
fitted model, using `in_sample` to screen them and `gap` to measure them.
"""
