"""The second paper's mesh of local support neighbourhoods, in which the parts of all objects compete for each cell.

An object is one template of a mark, and a part is a cell of it that accepts any word. A cell's label is a part, and so
names both a feature and its object.
"""
