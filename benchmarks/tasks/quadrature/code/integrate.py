import numpy as np

x = np.linspace(0, np.pi, 11).astype(np.float)
print(f"trapezoid error: {abs(np.trapz(np.sin(x), x) - 2):.5f}")
