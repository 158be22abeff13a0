"""What a compiled routine calls. Each function that is named after a primitive means what that primitive does.

Python never runs these functions: `translate.py` turns them into WebAssembly, and says what they may use.
"""
