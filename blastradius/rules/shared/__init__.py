"""What every subject needs: evidence, registration and wording."""
