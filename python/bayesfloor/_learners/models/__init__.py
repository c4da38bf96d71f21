"""The base learners, one family to a module. `bayesfloor._learners.registry` lists them.

`benches/learners.py` compares each with its counterpart in scikit-learn, if it has one.
"""
