"""What a compiled routine calls. It is written in the small part of Python that `translate.py` turns into WebAssembly.

Python never runs these functions. Each that is named after a primitive means what that primitive does.
"""
