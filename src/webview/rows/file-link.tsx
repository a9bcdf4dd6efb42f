import { Link } from '../controls';
import { post } from '../host';

export function FileLink({ path, label }: { path: string; label: string }) {
  return (
    <Link title={path} onClick={() => post({ type: 'open-file', path })}>
      {label}
    </Link>
  );
}
